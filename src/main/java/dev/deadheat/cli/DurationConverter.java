package dev.deadheat.cli;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads lengths of time such as 90, 500ms, 60s, 1.5m and 2h. */
final class DurationConverter implements ITypeConverter<Duration> {
  private static final Pattern FORM = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?) ?(ms|s|m|min|h|)");
  private static final Duration LONGEST = Duration.ofDays(365);

  @Override
  public Duration convert(String text) {
    Matcher parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw new TypeConversionException(
          "'" + text + "' is no length of time. Write it like 500ms, 60s, 10m or 2h.");
    }
    double unit =
        switch (parts.group(2)) {
          case "ms" -> 1e6;
          case "m", "min" -> 60e9;
          case "h" -> 3600e9;
          default -> 1e9;
        };
    double nanoseconds = Double.parseDouble(parts.group(1)) * unit;
    if (nanoseconds > LONGEST.toNanos()) {
      throw new TypeConversionException("'" + text + "' is more than the limit of a year.");
    }
    return Duration.ofNanos(Math.round(nanoseconds));
  }
}
