package dev.deadheat.diagnosis;

import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.run.Outcome;

/**
 * One run of the search.
 *
 * @param run its number in the hunt
 * @param hadCompany whether other runs may have gone on beside it
 * @param gaveFeedback whether it had the hooks that guide the fuzzing of inputs
 */
public record RunRecord(
    Plan plan, Outcome outcome, long run, boolean hadCompany, boolean gaveFeedback) {}
