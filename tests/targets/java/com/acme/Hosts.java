package com.acme;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** Runs the class Guest of each folder in turn, without end. As an agent it loads Shop early. */
public final class Hosts {
    public static void premain(String unused) throws ClassNotFoundException {
        Class.forName("com.acme.Shop", false, Hosts.class.getClassLoader());
    }

    public static void main(String[] folders) throws Exception {
        List<Runnable> guests = new ArrayList<>();
        for (String folder : folders) {
            ClassLoader loader = new URLClassLoader(new URL[] {Paths.get(folder).toUri().toURL()});
            guests.add((Runnable) loader.loadClass("Guest").getConstructor().newInstance());
        }
        System.out.println("ready");
        while (true) {
            guests.forEach(Runnable::run);
            Thread.sleep(1);
        }
    }
}
