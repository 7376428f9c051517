package dev.deadheat.model;

/** A file of code that the program has loaded. */
public record LoadedModule(String path, boolean isInstrumented) {}
