import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;

/** Loads and drops classes, spoils compiled code, overflows stacks and collects garbage, without rest. */
public final class Churn {
    /** Each loader has its own. It runs until it is compiled, and then meets what the compiler left out. */
    public static final class Guest implements IntToLongFunction {
        static long measure(Object thing) {
            return thing.hashCode() + thing.toString().length();
        }

        @Override
        public long applyAsLong(int rounds) {
            long sum = 0;
            for (int i = 0; i < rounds; i++) {
                try {
                    sum += measure(i < rounds - 3 ? "text" : i == rounds - 1 ? null : (Object) i);
                } catch (NullPointerException expected) {
                    sum++;
                }
            }
            return sum;
        }
    }

    static int sink(int depth) {
        return sink(depth + 1) + 1;
    }

    static long round(int unit) throws Exception {
        URL[] path = {Churn.class.getProtectionDomain().getCodeSource().getLocation()};
        List<long[]> garbage = new ArrayList<>();
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            Object guest = loader.loadClass(Guest.class.getName()).getConstructor().newInstance();
            for (int i = 0; i < 2000; i++) {
                garbage.add(new long[i % 200]);
            }
            Thread brief = new Thread(() -> {
                try {
                    sink(0);
                } catch (StackOverflowError expected) {
                    garbage.clear();
                }
            });
            brief.start();
            brief.join();
            if (unit % 40 == 0) {
                System.gc();
            }
            long sum = ((IntToLongFunction) guest).applyAsLong(200000);
            if (sum != new Guest().applyAsLong(200000)) {
                throw new IllegalStateException("wrong sum " + sum);
            }
            return sum;
        }
    }

    public static void main(String[] words) throws Exception {
        Driver.serve(words, Churn::round, Churn::round);
    }
}
