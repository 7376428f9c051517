package dev.deadheat.search;

import dev.deadheat.analysis.calls.CallCoverage;
import dev.deadheat.analysis.races.Catalog;
import dev.deadheat.model.finding.Shard;
import dev.deadheat.model.run.Memory;
import java.util.function.Predicate;

/** What the searches of all inputs share. */
public record SharedState(
    Catalog catalog,
    CallCoverage calls,
    TriedOrders triedOrders,
    Shard shard,
    Predicate<Memory> isOfRuntime) {}
