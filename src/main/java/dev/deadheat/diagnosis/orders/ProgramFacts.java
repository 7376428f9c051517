package dev.deadheat.diagnosis.orders;

import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Memory;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/** What the search for a fix needs from the program's files. */
public record ProgramFacts(Function<Site, List<Frame>> frames, Predicate<Memory> isOfRuntime) {}
