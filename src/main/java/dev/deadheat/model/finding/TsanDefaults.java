package dev.deadheat.model.finding;

/**
 * What a program's {@code __tsan_default_suppressions} and {@code __tsan_default_options} return.
 */
public record TsanDefaults(String suppressions, String options) {}
