import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Truth CASE runs without end. Truth CASE PAIRS really halves the case's target line in every other
 * stretch, and prints each pair's gain in percent.
 */
public final class Truth {
    private static final int STEPS_PER_MICROSECOND = 1000;
    private static final LongAdder units = new LongAdder();
    private static volatile String halved = "";
    private static long sink;

    static void work(String target, int microseconds) {
        long value = 1;
        for (int left = microseconds * STEPS_PER_MICROSECOND / (target == halved ? 2 : 1); left > 0; left--) {
            value = value * 31 + (value >>> 7);
        }
        if (value == 42) {
            sink++;
        }
    }

    static void done() {
        units.increment();
    }

    interface Step {
        void take() throws Exception;
    }

    static Callable<Void> forever(Step step) {
        return () -> {
            while (true) {
                step.take();
            }
        };
    }

    static void start(String name, Step step) {
        Executors.newSingleThreadExecutor(task -> new Thread(task, name)).submit(forever(step));
    }

    static void queue() {
        BlockingQueue<Object> queue = new ArrayBlockingQueue<>(8);
        start("producer", () -> {
            work("queue", 1000); /* target: queue */
            queue.put(queue);
        });
        start("consumer", () -> {
            queue.take();
            work(null, 650);
            done();
        });
    }

    static void executor() {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        start("client", () -> {
            work(null, 400);
            pool.submit(() -> {
                work("executor", 600); /* target: executor */
            }).get();
            done();
        });
    }

    static void futures() {
        ExecutorService pool = Executors.newWorkStealingPool(2);
        start("client", () -> {
            CompletableFuture<Void> slow = CompletableFuture.runAsync(() -> {
                work("futures", 1000); /* target: futures */
            }, pool);
            work(null, 300);
            slow.thenRunAsync(() -> work(null, 500), pool).join();
            done();
        });
    }

    static void barrier() {
        CyclicBarrier barrier = new CyclicBarrier(2, Truth::done);
        start("slow", () -> {
            work("barrier", 2000); /* target: barrier */
            barrier.await();
        });
        start("fast", () -> {
            work("off-path", 1400); /* target: off-path */
            barrier.await();
        });
    }

    static void monitor(String inside, String outside, int microseconds) {
        Object monitor = new Object();
        for (int i = 0; i < 2; i++) {
            start("worker-" + i, () -> {
                synchronized (monitor) {
                    work(inside, microseconds); /* target: monitor monitor-50us */
                }
                work(outside, microseconds / 5); /* target: outside outside-50us */
                done();
            });
        }
    }

    static void lock() {
        Lock lock = new ReentrantLock();
        for (int i = 0; i < 2; i++) {
            start("worker-" + i, () -> {
                lock.lock();
                work("lock", 500); /* target: lock */
                lock.unlock();
                work(null, 100);
                done();
            });
        }
    }

    static void garbage() {
        Object[][] kept = new Object[1 << 17][];
        int[] next = {0};
        start("allocator", () -> {
            for (int i = 0; i < 4000; i++) {
                kept[next[0]++ % kept.length] = new Object[] {new long[8], new long[4]};
            }
            work("gc", 400); /* target: gc */
            done();
        });
    }

    static void virtual() throws ReflectiveOperationException {
        ExecutorService threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        BlockingQueue<Object> queue = new ArrayBlockingQueue<>(8);
        Lock lock = new ReentrantLock();
        threads.submit(forever(() -> {
            work("virtual", 1000); /* target: virtual */
            queue.put(queue);
        }));
        for (int i = 0; i < 20; i++) {
            threads.submit(forever(() -> {
                queue.take();
                lock.lock();
                work(null, 650);
                lock.unlock();
                done();
            }));
        }
    }

    static double rateWith(String target) throws InterruptedException {
        halved = target;
        Thread.sleep(30);
        long began = System.nanoTime(), before = units.sum();
        Thread.sleep(300);
        return (units.sum() - before) / (double) (System.nanoTime() - began);
    }

    public static void main(String[] words) throws Exception {
        String name = words[0].intern();
        switch (name) {
            case "queue": queue(); break;
            case "executor": executor(); break;
            case "futures": futures(); break;
            case "barrier": case "off-path": barrier(); break;
            case "monitor": case "outside": monitor("monitor", "outside", 1000); break;
            case "monitor-50us": case "outside-50us": monitor("monitor-50us", "outside-50us", 50); break;
            case "lock": lock(); break;
            case "gc": garbage(); break;
            case "virtual": virtual(); break;
            default: throw new IllegalArgumentException(name);
        }
        Thread.sleep(words.length == 1 ? Long.MAX_VALUE : 1500);
        for (int pair = 0; pair < Integer.parseInt(words[1]); pair++) {
            System.out.println(100 * (1 - rateWith("") / rateWith(name)));
        }
        System.exit(0);
    }
}
