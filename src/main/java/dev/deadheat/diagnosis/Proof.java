package dev.deadheat.diagnosis;

import dev.deadheat.model.Conditions;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Switch;
import java.util.List;

/** The first meeting at two sites, and the run that had it. */
public record Proof(Meeting meeting, long run, List<Switch> script, Conditions conditions) {}
