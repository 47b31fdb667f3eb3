import java.io.File;

// Spends its time in leaf(), below outer() and main(). Given 0 rounds, it runs until it is killed.
// It makes the file `ready` once the methods are hot.
public class Nested {
    static volatile long total;

    static long leaf(long sum) {
        return sum / (sum % 7 + 9) * 31 + 1; // HOT
    }

    static long outer(long sum) {
        for (int i = 0; i < 1000; i++) sum = leaf(sum); // CALL
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = Integer.parseInt(arguments[0]);
        for (int round = 1; round != rounds; round++) {
            total = outer(total);
            if (round == 20000) new File("ready").createNewFile();
        }
    }
}
