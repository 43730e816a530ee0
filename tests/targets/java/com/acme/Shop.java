package com.acme;

import java.util.Scanner;
import java.util.concurrent.atomic.AtomicLong;

/**
 * "count N" checks out N times in each of two threads, and "busy" does so without end. "serve" reads
 * such commands, and answers each with a checksum.
 */
public final class Shop {
    private static final AtomicLong sum = new AtomicLong();

    static long price(long item) {
        for (int i = 0; i < 6000; i++) item = item * 31 + (item >>> 7); /* price */
        return item;
    }

    static long tax(long price) {
        for (int i = 0; i < 2000; i++) price = price * 17 + (price >>> 5); /* tax */
        return price;
    }

    static void checkout(long item) {
        long price = price(item); /* checkout */
        if (item % 4 == 0) {
            price++; /* every fourth */
        }
        /* no code */
        sum.addAndGet(tax(price)); /* paid */
    }

    private static void count(long times) throws InterruptedException {
        Runnable work = () -> {
            for (long item = 0; item < times; item++) {
                checkout(item);
            }
        };
        Thread helper = new Thread(work, "cashier-1");
        helper.start();
        work.run();
        helper.join();
        System.out.println(sum.get());
    }

    public static void main(String[] words) throws InterruptedException {
        if (words[0].equals("count")) {
            count(Long.parseLong(words[1]));
            return;
        }
        System.out.println("ready");
        for (long item = 0; words[0].equals("busy"); item++) {
            checkout(item); /* endless */
        }
        for (Scanner input = new Scanner(System.in); input.hasNextLong(); ) {
            count(input.nextLong());
        }
    }
}
