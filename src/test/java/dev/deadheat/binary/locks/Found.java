package dev.deadheat.binary.locks;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What the finder sees in a file without symbols, named afterwards by nm from a file with them. */
final class Found {
  static final Path PROGRAMS = Shell.HOME.resolve("src/test/resources/programs/locks");

  private static final Pattern FUNCTION = Pattern.compile("(?m)^(\\w{16}) [tTwW] (.*)$");

  /** Leading underscores, symbol versions, gcc's clone suffixes and C++ parameters. */
  private static final Pattern DECORATION = Pattern.compile("^(_+GI)?_+|[@.(].*");

  final Locks locks;
  private final NavigableMap<Long, Set<String>> names = new TreeMap<>();

  Found(Path stripped, Path symbols) {
    locks = LockFinder.find(ElfFile.open(stripped));
    FUNCTION
        .matcher(Shell.in(PROGRAMS).run("nm", "--demangle", symbols).expect(0).out())
        .results()
        .forEach(
            line ->
                names
                    .computeIfAbsent(Long.parseLong(line.group(1), 16), _ -> new TreeSet<>())
                    .add(DECORATION.matcher(line.group(2)).replaceAll("")));
  }

  static Found in(Path folder, String compiler, String source, Object... flags) {
    Shell shell = Shell.in(folder);
    shell.run(compiler, "-w", PROGRAMS.resolve(source), flags, "-o", "named").expect(0);
    shell.run("strip", "named", "-o", "stripped").expect(0);
    return new Found(folder.resolve("stripped"), folder.resolve("named"));
  }

  /** Each pair as "lock/unlock", spelt with whichever aliases make it one of the expected. */
  List<String> pairs(Collection<String> expected) {
    return locks.pairs().stream()
        .map(
            pair -> {
              List<String> spellings =
                  namesAt(pair.lock()).stream()
                      .flatMap(
                          lock ->
                              namesAt(pair.unlock()).stream().map(unlock -> lock + "/" + unlock))
                      .toList();
              return spellings.stream()
                  .filter(expected::contains)
                  .findFirst()
                  .orElse(spellings.getFirst());
            })
        .toList();
  }

  LockKind kindOf(String lock) {
    return locks.pairs().stream()
        .filter(pair -> namesAt(pair.lock()).contains(lock))
        .findFirst()
        .orElseThrow()
        .kind();
  }

  Set<String> functionsHolding(Set<Long> instructions) {
    return instructions.stream()
        .flatMap(address -> names.floorEntry(address).getValue().stream())
        .collect(Collectors.toSet());
  }

  private Set<String> namesAt(long entry) {
    return names.getOrDefault(entry, Set.of("0x" + Long.toHexString(entry)));
  }
}
