package dev.deadheat.binary.anchors;

import dev.deadheat.binary.debuginfo.LineTable;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.binary.x86.Operations;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.LoadedModule;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The steps of one module near a saved source line, wherever they were inlined. */
final class SourceSteps {
  /** How far a line whose text has changed may have moved. */
  private static final int LINES_AROUND = 200;

  private static final int MOST_LINES_OF_ONE_TEXT = 20;

  private final String module;
  private final Operations code;
  private final Symbolizer symbolizer;
  private final LineTable table;
  private final Map<Long, List<SourceStep>> stepsByFunction = new HashMap<>();

  SourceSteps(String module, ElfFile file, Symbolizer symbolizer) {
    this.module = module;
    this.symbolizer = symbolizer;
    code = new Operations(file);
    table =
        new LineTable(
            KernelFiles.isKernelCode(file)
                ? KernelFiles.withDebugInfo(Path.of(module)).toString()
                : module);
  }

  boolean hasLines() {
    return !table.files().isEmpty();
  }

  /** All steps of the functions that have code of a line near this one. */
  List<SourceStep> near(Anchor.Line saved) {
    String name = LoadedModule.fileName(saved.file());
    // If no file has its name, it may have been renamed.
    Collection<String> names = table.files().contains(name) ? List.of(name) : table.files();
    TreeMap<Long, ElfFile.Range> functions = new TreeMap<>();
    for (String file : names) {
      List<Integer> centres = centres(saved, file);
      table
          .rowsOf(file)
          .filter(
              row -> centres.stream().anyMatch(line -> Math.abs(line - row.line()) <= LINES_AROUND))
          .forEach(row -> addFunction(row.address(), functions));
    }
    return functions.values().stream().flatMap(function -> stepsOf(function).stream()).toList();
  }

  private void addFunction(long address, NavigableMap<Long, ElfFile.Range> functions) {
    Map.Entry<Long, ElfFile.Range> known = functions.floorEntry(address);
    if (known == null || !known.getValue().contains(address)) {
      code.functionAt(address).ifPresent(function -> functions.put(function.address(), function));
    }
  }

  /** The lines of a file that have the saved text, and in the file of that name its old number. */
  private List<Integer> centres(Anchor.Line saved, String name) {
    String path =
        table
            .rowsOf(name)
            .limit(MOST_LINES_OF_ONE_TEXT)
            .flatMap(row -> symbolizer.frames(new Site(module, row.address())).stream())
            .flatMap(frame -> Stream.ofNullable(frame.file()))
            .filter(file -> LoadedModule.fileName(file).equals(name))
            .findFirst()
            .orElse(saved.file());
    List<String> lines = symbolizer.sources().linesOf(path);
    Stream<Integer> sameText =
        IntStream.rangeClosed(1, saved.text().isEmpty() ? 0 : lines.size())
            .filter(number -> lines.get(number - 1).equals(saved.text()))
            .boxed()
            .sorted(Comparator.comparingInt(number -> Math.abs(number - saved.number())))
            .limit(MOST_LINES_OF_ONE_TEXT);
    boolean mayBeEdited = name.equals(LoadedModule.fileName(saved.file())) || defines(lines, saved);
    return Stream.concat(sameText, mayBeEdited ? Stream.of(saved.number()) : Stream.empty())
        .toList();
  }

  private static boolean defines(List<String> lines, Anchor.Line saved) {
    String name = saved.frame().shortName().replaceAll(".*::", "");
    return lines.stream().anyMatch(line -> line.contains(name));
  }

  private List<SourceStep> stepsOf(ElfFile.Range function) {
    return stepsByFunction.computeIfAbsent(
        function.address(),
        start ->
            code.in(function).stream()
                .map(operation -> SourceStep.of(module, start, operation, code, symbolizer))
                .toList());
  }

  /** In gcc's DWARF 5, addr2line can name a header for the source file, so the saved name wins. */
  Anchor.Line lineOf(Frame frame, Anchor.Line saved) {
    String name = LoadedModule.fileName(saved.file());
    String file = Objects.toString(frame.file(), "");
    boolean isMisnamed = table.files().contains(name) && !LoadedModule.fileName(file).equals(name);
    return symbolizer
        .sources()
        .line(new Frame(frame.function(), isMisnamed ? saved.file() : file, frame.line()));
  }
}
