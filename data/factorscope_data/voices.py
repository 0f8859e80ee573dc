"""The sounds and pass-phrases of the synthetic voices."""

from typing import NamedTuple


class Segment(NamedTuple):
    """A stretch of speech with one target. Formants are those of an average man, in hertz."""

    milliseconds: float
    f1: float
    f2: float
    f3: float
    voicing: float = 1.0
    aspiration: float = 0.0  # noise at the glottis, which the formants shape
    friction: float = 0.0  # noise at a constriction, with a resonance of its own
    friction_hertz: float = 2500.0
    nasality: float = 0.0


SEGMENTS = {
    "_": Segment(90, 500, 1500, 2500, voicing=0),
    # Vowels, and the two glides that end diphthongs
    "iy": Segment(120, 290, 2250, 2950),
    "ih": Segment(70, 410, 1900, 2560),
    "e": Segment(90, 460, 1950, 2550),
    "eh": Segment(95, 560, 1760, 2480),
    "a": Segment(100, 720, 1250, 2500),
    "aa": Segment(115, 700, 1080, 2550),
    "ao": Segment(130, 520, 820, 2450),
    "o": Segment(90, 520, 1000, 2400),
    "ax": Segment(50, 500, 1420, 2480, voicing=0.8),
    "-y": Segment(55, 370, 2000, 2620, voicing=0.8),
    "-w": Segment(55, 400, 860, 2350, voicing=0.8),
    # Approximants and nasals
    "y": Segment(70, 260, 2150, 3000, voicing=0.7),
    "l": Segment(60, 340, 1050, 2800, voicing=0.6),
    "r": Segment(80, 430, 1150, 1550, voicing=0.7),
    "m": Segment(65, 270, 1000, 2200, voicing=0.7, nasality=1),
    "n": Segment(65, 270, 1500, 2600, voicing=0.7, nasality=1),
    # Fricatives
    "f": Segment(85, 340, 1100, 2100, voicing=0, friction=0.3, friction_hertz=1800),
    "v": Segment(55, 250, 1100, 2100, voicing=0.4, friction=0.15, friction_hertz=1800),
    "dh": Segment(40, 270, 1450, 2550, voicing=0.4, friction=0.15, friction_hertz=2900),
    "s": Segment(90, 320, 1450, 2600, voicing=0, friction=0.8, friction_hertz=3500),
    "z": Segment(60, 250, 1450, 2600, voicing=0.35, friction=0.5, friction_hertz=3500),
    "sh": Segment(100, 300, 1850, 2700, voicing=0, friction=1, friction_hertz=2600),
    # Stops: closure, burst and, where voiceless, breath
    "p": Segment(55, 350, 900, 2200, voicing=0),
    "p!": Segment(12, 400, 950, 2200, voicing=0, friction=0.7, friction_hertz=900),
    "ph": Segment(25, 450, 1150, 2300, voicing=0, aspiration=1),
    "d": Segment(45, 210, 1650, 2650, voicing=0.25),
    "d!": Segment(12, 300, 1650, 2650, voicing=0.4, friction=0.9, friction_hertz=3200),
    "k": Segment(55, 300, 2100, 2750, voicing=0),
    "k!": Segment(20, 300, 2200, 2800, voicing=0, friction=1.2, friction_hertz=2500),
    "kh": Segment(40, 320, 2200, 2850, voicing=0, aspiration=1),
}

# A leading apostrophe marks a stressed vowel.
PHRASES = {
    "my voice is my key": "m a -y v 'ao -y s ih z m a -y k k! kh 'iy",
    "open the main door": "'o -w p p! ph ax n dh ax m e -y n d d! 'ao r",
    "follow the yellow line": "f 'aa l o dh ax y 'eh l o l 'a -y n",
    "show me the mail": "sh 'o -w m iy dh ax m 'e -y l",
}
