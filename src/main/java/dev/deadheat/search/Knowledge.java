package dev.deadheat.search;

import dev.deadheat.analysis.CallCoverage;
import dev.deadheat.analysis.Catalog;
import dev.deadheat.model.Shard;

/** What the searches of all inputs share. */
public record Knowledge(Catalog catalog, CallCoverage calls, Ledger ledger, Shard shard) {}
