package com.acme;

import java.net.URL;
import java.net.URLClassLoader;

/** Runs Forms in a loader that refuses every class that it does not know, as a sandbox does. */
public final class Sealed extends URLClassLoader {
    Sealed(URL classes) {
        super(new URL[] {classes}, null);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolves) throws ClassNotFoundException {
        if (!name.matches("(java.lang|java.io|java.util|com.acme)[.].*")) {
            throw new ClassNotFoundException(name);
        }
        return super.loadClass(name, resolves);
    }

    public static void main(String[] words) throws Exception {
        URL classes = Sealed.class.getProtectionDomain().getCodeSource().getLocation();
        new Sealed(classes).loadClass("com.acme.Forms").getMethod("main", String[].class).invoke(null, (Object) words);
    }
}
