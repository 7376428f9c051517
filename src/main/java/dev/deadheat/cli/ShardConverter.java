package dev.deadheat.cli;

import dev.deadheat.model.finding.Shard;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads I/N. Job arrays count from 0 or from 1, so shard 0 is shard N. */
final class ShardConverter implements ITypeConverter<Shard> {
  private static final Pattern FORM = Pattern.compile("(\\d{1,6}) ?/ ?(\\d{1,6})");

  @Override
  public Shard convert(String text) {
    Matcher parts = FORM.matcher(text.strip());
    int index = parts.matches() ? Integer.parseInt(parts.group(1)) : 0;
    int count = parts.matches() ? Integer.parseInt(parts.group(2)) : 0;
    if (count == 0 || index > count) {
      throw new TypeConversionException(
          "'" + text + "' is no shard. Write I/N, such as 3/8, with I from 1 to N.");
    }
    return new Shard(Math.floorMod(index - 1, count), count);
  }
}
