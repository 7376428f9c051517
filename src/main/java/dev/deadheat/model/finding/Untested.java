package dev.deadheat.model.finding;

import dev.deadheat.model.Labelled;

/**
 * Why a search that found nothing has not shown the program to pass.
 *
 * @param message the cause and the remedy, in sentences
 * @param output the end of what the program printed
 */
public record Untested(Cause cause, String message, String output) {
  public enum Cause implements Labelled {
    NO_THREAD,
    NO_END,
    UNEXPECTED_STATUS,
    /** Other runs passed. */
    UNJUDGED_HANG
  }
}
