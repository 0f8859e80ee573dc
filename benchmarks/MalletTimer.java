import cc.mallet.topics.ParallelTopicModel;
import cc.mallet.topics.TopicInferencer;
import cc.mallet.types.*;
import java.io.*;
import java.nio.file.*;
import java.util.*;

/** Times MALLET's LDA in a warm JVM, as in a long sweep. Driven by lda_peers.py. */
public class MalletTimer {
    static InstanceList read(String file, Alphabet words) throws Exception {
        InstanceList documents = new InstanceList(words, null);
        for (String line : Files.readAllLines(Path.of(file))) {
            int[] tokens = Arrays.stream(line.split(" ")).mapToInt(Integer::parseInt).toArray();
            documents.add(new Instance(new FeatureSequence(words, tokens), null, "", null));
        }
        return documents;
    }

    public static void main(String[] arguments) throws Exception {
        double[] given = Arrays.stream(arguments).mapToDouble(Double::parseDouble).toArray();
        int vocabulary = (int) given[0], topics = (int) given[1], sweeps = (int) given[2];
        int inferenceSweeps = (int) given[3], rounds = (int) given[4];
        double beta = given[5]; // then an α and a seed for each space
        Alphabet words = new Alphabet();
        for (int word = 0; word < vocabulary; word++) words.lookupIndex(word);
        InstanceList training = read("training", words), inferred = read("inferred", words);
        for (int space = 0; 6 + 2 * space < given.length; space++) {
            double fitting = Double.MAX_VALUE, inferring = Double.MAX_VALUE;
            double[][] mixtures = new double[inferred.size()][];
            ParallelTopicModel model = null;
            // The first space gets two more rounds, in which the JVM compiles.
            for (int round = space == 0 ? -2 : 0; round < rounds; round++) {
                model = new ParallelTopicModel(topics, given[6 + 2 * space] * topics, beta); // α as a sum
                model.setRandomSeed((int) given[7 + 2 * space]);
                model.setOptimizeInterval(0);
                model.setTopicDisplay(0, 0);
                model.printLogLikelihood = false;
                model.setNumIterations(sweeps);
                model.addInstances(training);
                long start = System.nanoTime();
                model.estimate();
                fitting = Math.min(fitting, (System.nanoTime() - start) / 1e9);
                TopicInferencer inferencer = model.getInferencer();
                start = System.nanoTime();
                for (int row = 0; row < mixtures.length; row++)
                    mixtures[row] = inferencer.getSampledDistribution(inferred.get(row), inferenceSweeps, 1, 5);
                inferring = Math.min(inferring, (System.nanoTime() - start) / 1e9);
            }
            model.printTypeTopicCounts(new File("counts" + space));
            OutputStream file = new BufferedOutputStream(new FileOutputStream("numbers" + space));
            try (DataOutputStream out = new DataOutputStream(file)) {
                out.writeDouble(fitting);
                out.writeDouble(inferring);
                for (double[] mixture : mixtures) for (double share : mixture) out.writeDouble(share);
            }
        }
    }
}
