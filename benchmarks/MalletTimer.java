import cc.mallet.topics.ParallelTopicModel;
import cc.mallet.topics.TopicInferencer;
import cc.mallet.types.*;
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
        int vocabulary = (int) given[0], topics = (int) given[1], seed = (int) given[2];
        int sweeps = (int) given[3], inferenceSweeps = (int) given[4], rounds = (int) given[5];
        Alphabet words = new Alphabet();
        for (int word = 0; word < vocabulary; word++) words.lookupIndex(word);
        InstanceList training = read("training", words), inferred = read("inferred", words);
        double fitting = Double.MAX_VALUE, inferring = Double.MAX_VALUE;
        ParallelTopicModel model = null;
        for (int round = 0; round < rounds; round++) {
            model = new ParallelTopicModel(topics, given[6] * topics, given[7]); // α as a sum
            model.setRandomSeed(seed);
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
            for (Instance one : inferred) inferencer.getSampledDistribution(one, inferenceSweeps, 1, 5);
            inferring = Math.min(inferring, (System.nanoTime() - start) / 1e9);
        }
        model.printTypeTopicCounts(new java.io.File("counts"));
        System.out.println(fitting + " " + inferring);
    }
}
