package com.acme;

import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;

/** Code that is awkward to insert into. Each mark gives its line's visits in 100 rounds. */
public final class Forms implements Supplier<String> {
    private final Object part;

    Forms(int round) {
        this(new StringBuilder(round % 2 == 0 /* 100 */
                ? "even"
                : "odd")); /* 50 */
    }

    Forms(Object part) {
        this.part = part;
    }

    @Override
    public String get() {
        return part.toString();
    }

    static int loopsFromItsStart(int left) {
        while (left > 0) { /* 400 */
            left--; /* 300 */
        }
        return left;
    }

    static int switches(int round) {
        int result = 0; /* 100 */
        switch (round % 4) {
            case 0:
                result += 3; /* 25 */
                break;
            case 1:
            case 2:
                result += 5; /* 50 */
                break;
            default:
                result += 7;
        }
        switch (round % 5 * 1000) {
            case 0:
                return result; /* 20 */
            case 4000:
                return result + 1; /* 20 */
            default:
                return result + 2; /* 60 */
        }
    }

    static int guards(int round, int[] total) {
        try {
            if (round % 10 == 0) {
                throw new IllegalStateException(); /* 10 */
            }
            if (round % 10 == 1) {
                return 1;
            }
            synchronized (total) {
                total[0] += 1000; /* 80 */
            }
        } finally {
            total[0]++; /* 100 */
        }
        return Math.max( /* 80 */
                Math.abs(round) - 1,
                round);
    }

    interface Shape {
        int area();
    }

    static final class Square implements Shape {
        @Override
        public int area() {
            return 4; /* 100 */
        }
    }

    public static void main(String[] words) {
        IntUnaryOperator twice = number -> {
            return 2 * number; /* 100 */
        };
        int[] total = {0};
        long sum = 0;
        for (int round = 0; round < 100; round++) { /* 1 */
            Supplier<String> form = new Forms(round);
            sum += form.get().length() + loopsFromItsStart(3) + twice.applyAsInt(round);
            sum += switches(round) + new Square().area();
            try {
                sum += guards(round, total);
            } catch (IllegalStateException expected) { /* 10 */
                sum += expected.getStackTrace()[0].getLineNumber();
            }
        }
        System.out.println(sum + " " + total[0]);
    }
}
