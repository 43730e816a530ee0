import java.util.Arrays;

/** Times twin methods in turn, of which only those named "counted" are meant to get a point. */
public final class Visits {
    private static long sink;

    static long countedSmall(long value) {
        return value * 31 + (value >>> 7);
    }

    static long plainSmall(long value) {
        return value * 31 + (value >>> 7);
    }

    static long countedLarge(long value) {
        for (int i = 0; i < 1000; i++) {
            value = value * 31 + (value >>> 7);
        }
        return value;
    }

    static long plainLarge(long value) {
        for (int i = 0; i < 1000; i++) {
            value = value * 31 + (value >>> 7);
        }
        return value;
    }

    static double nanoseconds(int kind, int calls) {
        long began = System.nanoTime(), value = 1;
        for (int i = 0; i < calls; i++) {
            value = kind == 0 ? countedSmall(value) : kind == 1 ? plainSmall(value) : kind == 2 ? countedLarge(value) : plainLarge(value);
        }
        sink += value;
        return (System.nanoTime() - began) / (double) calls;
    }

    /** Prints the nanoseconds that a point adds, and the percentage that it adds to a microsecond's method. */
    public static void main(String[] words) {
        double[] added = new double[1001], slower = new double[added.length];
        for (int round = 0; round < added.length; round++) {
            added[round] = nanoseconds(0, 100000) - nanoseconds(1, 100000);
            slower[round] = 100 * (nanoseconds(2, 300) / nanoseconds(3, 300) - 1);
        }
        Arrays.sort(added);
        Arrays.sort(slower);
        System.out.println(added[added.length / 2] + " " + slower[added.length / 2]);
    }
}
