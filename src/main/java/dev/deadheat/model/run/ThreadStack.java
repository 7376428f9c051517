package dev.deadheat.model.run;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import java.util.List;

/**
 * Where a thread is.
 *
 * @param sites from the inside out
 */
public record ThreadStack(int number, ThreadName name, List<Site> sites) {}
