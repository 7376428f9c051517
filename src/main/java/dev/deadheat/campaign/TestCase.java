package dev.deadheat.campaign;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.search.inputs.Trial;
import org.jspecify.annotations.Nullable;

/**
 * An input and a plan.
 *
 * @param trial null unless the input is new, and the run decides whether it is kept
 */
record TestCase(
    InputSearch inputSearch, Plan plan, boolean needsRecording, @Nullable Trial trial) {}
