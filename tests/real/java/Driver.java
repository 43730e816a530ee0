import java.util.Scanner;
import java.util.concurrent.atomic.LongAdder;

/**
 * Runs units of work in two threads. With the argument "busy" they run without end, or with "busy
 * alone" one does, and each line of input is answered with how many are done. Otherwise a line gives a
 * number of units for each thread, and is answered with their checksum.
 */
final class Driver {
    interface Worker {
        long work(int unit) throws Exception;
    }

    private static final LongAdder units = new LongAdder(), checksum = new LongAdder();

    private static Thread start(Worker worker, int count) {
        Thread thread = new Thread(() -> {
            try {
                for (int unit = 0; unit < count; unit++) {
                    checksum.add(worker.work(unit));
                    units.increment();
                }
            } catch (Exception failure) {
                failure.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }, "client");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void serve(String[] words, Worker first, Worker second) throws InterruptedException {
        boolean isBusy = words.length > 0 && words[0].equals("busy");
        if (isBusy) {
            start(first, Integer.MAX_VALUE);
            start(second, words.length > 1 && words[1].equals("alone") ? 0 : Integer.MAX_VALUE);
        }
        System.out.println("ready");
        for (Scanner input = new Scanner(System.in); input.hasNextInt(); ) {
            int count = input.nextInt();
            for (Thread thread : isBusy ? new Thread[0] : new Thread[] {start(first, count), start(second, count)}) {
                thread.join();
            }
            System.out.println(isBusy ? units.sum() : checksum.sum());
        }
    }
}
