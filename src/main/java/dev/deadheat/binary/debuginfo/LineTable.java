package dev.deadheat.binary.debuginfo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.run.LoadedModule;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The addresses of source lines, as binutils' {@code readelf} lists them. */
public final class LineTable {
  public record Row(int line, long address) {}

  private static final Pattern ROW =
      Pattern.compile("(.*?)\\s+(\\d{1,9})\\s+0x(\\p{XDigit}{1,16})(\\s.*)?");

  private final Map<String, LongArrayList> rowsByFile = new HashMap<>();

  /** Empty if the module has no debug information. */
  public LineTable(String module) {
    try (BufferedReader lines =
        LineTool.start("readelf", "--wide", "--debug-dump=decodedline", module)
            .inputReader(UTF_8)) {
      lines.lines().map(ROW::matcher).filter(Matcher::matches).forEach(this::add);
    } catch (IOException e) {
      throw new BadInputException("cannot run readelf. Install binutils.", e);
    }
  }

  private void add(Matcher row) {
    LongArrayList rows =
        rowsByFile.computeIfAbsent(LoadedModule.fileName(row.group(1)), _ -> new LongArrayList());
    rows.add(Long.parseLong(row.group(2)));
    rows.add(Long.parseUnsignedLong(row.group(3), 16));
  }

  /** Their names, without folders. */
  public Set<String> files() {
    return rowsByFile.keySet();
  }

  public Stream<Row> rowsOf(String name) {
    LongArrayList rows = rowsByFile.getOrDefault(name, new LongArrayList());
    return IntStream.range(0, rows.size() / 2)
        .mapToObj(index -> new Row((int) rows.getLong(2 * index), rows.getLong(2 * index + 1)));
  }
}
