package dev.deadheat.diagnosis;

import dev.deadheat.model.Outcome;
import dev.deadheat.model.Plan;

/**
 * One run of the search.
 *
 * @param run its number in the hunt
 * @param hadCompany whether other runs may have gone on beside it
 */
public record Sighting(Plan plan, Outcome outcome, long run, boolean hadCompany) {}
