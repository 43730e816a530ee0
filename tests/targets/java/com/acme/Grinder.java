package com.acme;

/** All of its time is in one call that never returns. With an argument it rests now and then. */
public final class Grinder {
    static long last;

    static void done(long result) {
        last = result;
    }

    public static void main(String[] words) throws InterruptedException {
        System.out.println("ready");
        for (long result = 1, turn = 1; ; turn++) {
            result = result * 31 + (result >>> 7);
            if ((turn & 0xffff) == 0) {
                done(result);
            }
            if ((turn & 0xfffffff) == 0 && words.length > 0) {
                Thread.sleep(300);
            }
        }
    }
}
