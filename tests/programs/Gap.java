import java.io.File;

// Spends its time in work(), whose next safepoint is a call within the inlined note(). It runs
// until it is killed, and makes the file `ready` once the methods are hot.
public class Gap {
    static volatile long total;

    static void neverInlined(long sum) { total = sum; }

    static void note(long sum) { neverInlined(sum); }

    static void work(long sum) {
        for (int i = 0; i < 200; i++) sum = sum / (sum % 7 + 9) * 31 + 1;
        note(sum);
    }

    public static void main(String[] arguments) throws Exception {
        for (long round = 0; ; round++) {
            work(total);
            if (round == 200000) new File("ready").createNewFile();
        }
    }
}
