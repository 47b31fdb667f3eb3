import java.io.File;
import java.lang.reflect.Method;
import java.nio.file.Files;

// Loads, compiles and unloads a class on many threads, for the given number of rounds. Each round
// has another name for it, such as Churn$P007. It makes the file `ready` after the first.
public class Churn {
    public static class Plug {
        static int mix(int sum, int n) { return (sum * 31 + n) % 1000003; }
        public static int run(int n) {
            int sum = 0;
            while (n-- > 0) sum = mix(sum, n);
            return sum;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static void plugIn(byte[] bytes) {
        try {
            Method run = new Loader().define(bytes).getMethod("run", int.class);
            for (int i = 0; i < 20; i++) run.invoke(null, 10000);
        } catch (ReflectiveOperationException error) {
            throw new Error(error);
        }
    }

    public static void main(String[] arguments) throws Exception {
        String plug = new String(Files.readAllBytes(new File(arguments[0], "Churn$Plug.class").toPath()), "ISO-8859-1");
        for (int round = 0; round < Integer.parseInt(arguments[1]); round++) {
            byte[] bytes = plug.replace("Plug", String.format("P%03d", round % 1000)).getBytes("ISO-8859-1");
            Thread[] threads = new Thread[16];
            for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(() -> plugIn(bytes))).start();
            System.gc();
            for (Thread thread : threads) thread.join();
            if (round == 0) new File("ready").createNewFile();
        }
        System.out.println("done");
    }
}
