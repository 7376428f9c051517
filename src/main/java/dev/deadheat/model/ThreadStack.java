package dev.deadheat.model;

import java.util.List;

/**
 * Where a thread is.
 *
 * @param sites from the inside out
 */
public record ThreadStack(int number, ThreadName name, List<Site> sites) {}
