"""`factorscope enrol` and `factorscope verify`: put a saved speaker model to work."""

import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from factorscope.corpora.speech_corpora import TIME_UNITS
from factorscope.errors import InputError, require_range
from factorscope_dashboard.cli.options import Encoding, Jobs, column, working
from factorscope_dashboard.cli.outputs import (
    Force,
    check_outputs,
    table_output,
)

if TYPE_CHECKING:
    from factorscope.experiments.speakers.claims import Verdict
    from factorscope.experiments.speakers.model import SpeakerModel

app = typer.Typer()

Model = Annotated[Path, typer.Argument(help="A model from `factorscope speakers --save`.")]
AudioChannel = Annotated[
    int | None,
    typer.Option(min=1, help="Of stereo files, counted from 1. The loudest if omitted."),
]


def _load(path: Path) -> "SpeakerModel":
    from factorscope.experiments.speakers.model import SpeakerModel

    model = SpeakerModel.load(path)
    model.require_audio()
    if model.synthetic:
        print(f"Trained and calibrated on synthetic speech: {model.corpus}.", file=sys.stderr)
    if not model.trained_for_noise:
        print(
            "This model was trained without noisy copies of its recordings, so in noise it accepts "
            "many strangers. Save a new one, with no simulated channel.",
            file=sys.stderr,
        )
    return model


@app.command()
def enrol(
    model: Model,
    name: Annotated[str, typer.Argument(help="What to call the speaker.")],
    recordings: Annotated[list[Path], typer.Argument(help="Takes of one phrase, usually three.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite a speaker of this name.")
    ] = False,
    audio_channel: AudioChannel = None,
) -> None:
    """Add a speaker to a saved model."""
    from factorscope.runtime.model_file import model_lock

    # Two commands at once would each save the model without the other's speaker.
    with model_lock(model):
        loaded = _load(model)
        if name in loaded.speakers and not replace:
            raise InputError(
                f"{name!r} is already enrolled: choose another name, or add --replace."
            )
        takes = []
        for recording in dict.fromkeys(recordings):
            try:
                takes.append(loaded.frames(recording, audio_channel))
            except InputError as error:
                print(f"Left out: {error}", file=sys.stderr)
        loaded = loaded.enrol(name, takes)
        loaded.save(model)
    enrolled = loaded.speakers[name]
    saying = f", saying {enrolled.phrase!r}" if enrolled.phrase else ""
    if enrolled.new_phrase:
        saying = ", with a new phrase"
    print(f"Enrolled {name} in {model.name}{saying}. Takes used: {len(takes)}.")
    if len(takes) != (usual := loaded.settings.enrolment_takes):
        print(f"The likelihood ratios are calibrated for {usual} takes.", file=sys.stderr)


@app.command()
def verify(
    model: Model,
    name: Annotated[str | None, typer.Argument(help="Who is claimed to speak.")] = None,
    recordings: Annotated[list[Path] | None, typer.Argument(help="Each is judged alone.")] = None,
    claims: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Columns speaker and path, in place of the above."),
    ] = None,
    prior: Annotated[float, typer.Option(help="How likely a claim is, before listening.")] = 0.5,
    audio_channel: AudioChannel = None,
    output: Annotated[Path | None, typer.Option(help="A CSV file to write.")] = None,
    force: Force = False,
    start: Annotated[str | None, column("The claims' column of start times, if unusual.")] = None,
    end: Annotated[str | None, column("The claims' column of end times, if unusual.")] = None,
    time_unit: Annotated[
        str | None, typer.Option(help=f"Of the claims' times: {', '.join(TIME_UNITS)}.")
    ] = None,
    encoding: Encoding = None,
    jobs: Jobs = -1,
) -> None:
    """Judge who speaks: CSV with a calibrated log-likelihood ratio, a row per recording."""
    from factorscope.corpora.files.tables import write_csv
    from factorscope.experiments.speakers.claims import Claim, judge_claims, read_claims
    from factorscope.runtime.archive import replacing_text

    require_range("The prior", prior, 1e-9, 1 - 1e-9)
    header = ["speaker", "path", "llr", "probability", "decision"]
    times = {
        role: chosen for role, chosen in [("start", start), ("end", end)] if chosen is not None
    }
    reading = encoding, times, time_unit
    inputs = [model, claims, *(recordings or [])]

    def claimed_files() -> Iterator[Path]:
        """A generator, so that the check reads the table only if the output exists."""
        if claims:
            for claim in read_claims(claims, *reading):
                yield claim.path

    check_outputs(table_output(output, header), inputs=inputs, named=claimed_files(), force=force)
    loaded = _load(model)
    asked: Iterable[Claim]
    if claims and name is None:
        notes: list[str] = []
        asked = read_claims(claims, *reading, notes)
        sys.stderr.writelines(f"{note}\n" for note in notes)
    elif name is not None and recordings and not claims:
        loaded.require_speaker(name)
        asked = [Claim(name, str(path), path) for path in recordings]
    else:
        raise InputError("Give either a name and recordings, or --claims and a table.")
    with working(jobs), replacing_text(output) if output else nullcontext(sys.stdout) as out:
        rows = _rows(judge_claims(loaded, asked, audio_channel), prior)
        write_csv(out, header, rows)


def _rows(verdicts: Iterable["Verdict"], prior: float) -> Iterator[list[object]]:
    judged = 0
    for claim, llr, problem in verdicts:
        if llr is None:
            print(f"Not judged: {problem}", file=sys.stderr)
            yield [claim.speaker, claim.label, "", "", "unusable"]
            continue
        judged += 1
        log_odds = llr + math.log(prior / (1 - prior))
        probability = (1 + math.tanh(log_odds / 2)) / 2  # the logistic function, with no overflow
        decision = "accept" if log_odds > 0 else "reject"
        yield [claim.speaker, claim.label, round(llr, 4), round(probability, 6), decision]
    if not judged:
        raise InputError("No claim could be judged.")
