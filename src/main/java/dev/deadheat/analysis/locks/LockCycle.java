package dev.deadheat.analysis.locks;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.Step;
import java.util.List;

/** Acquisitions that deadlock if all their threads are stopped before them at once. */
public record LockCycle(List<Step> acquisitions, Plan origin) {}
