package dev.deadheat.analysis;

import dev.deadheat.model.Plan;
import dev.deadheat.model.Step;
import java.util.List;

/** Acquisitions that deadlock if all their threads stand before them at once. */
public record LockCycle(List<Step> acquisitions, Plan origin) {}
