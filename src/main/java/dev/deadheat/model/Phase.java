package dev.deadheat.model;

import java.util.Locale;

/** What a search is doing. */
public enum Phase {
  STARTING,
  REWRITING,
  FINDING_LOCKS,
  SEARCHING,
  RUNNING_PLAINLY,
  CONFIRMING,
  SHRINKING,
  REPORTING;

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
