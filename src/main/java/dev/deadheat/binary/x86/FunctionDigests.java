package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.Instruction;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.UnwindTable.Entry;
import dev.deadheat.model.plan.Site;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.zip.CRC32C;

/** Names the functions of a stripped binary by their code, which outlives their addresses. */
public final class FunctionDigests {
  /** A function, and how far into it a site lies. */
  public record Position(String digest, long offset) {}

  private final Modules modules;
  private final Map<Site, String> digests = new HashMap<>();

  public FunctionDigests(Modules modules) {
    this.modules = modules;
  }

  /** Empty if the unwind table does not cover the site. */
  public Optional<Position> at(Site site) {
    return modules
        .of(site.module())
        .flatMap(
            file -> file.unwindEntryAt(site.offset()).map(entry -> position(site, entry, file)));
  }

  private Position position(Site site, Entry function, ElfFile file) {
    Site start = new Site(site.module(), function.start());
    String digest = digests.computeIfAbsent(start, _ -> ranked(function, file));
    return new Position(digest, site.offset() - function.start());
  }

  /** Functions that do the same to different variables are told apart by their order. */
  private static String ranked(Entry function, ElfFile file) {
    Disassembly code = new Disassembly(file);
    String digest = digest(function, code);
    long rank =
        file.unwindEntries().stream()
            .filter(other -> other.start() < function.start() && other.size() == function.size())
            .filter(other -> digest(other, code).equals(digest))
            .count();
    return digest + "#" + rank;
  }

  /** Of the operations alone: operands hold addresses and line numbers. */
  private static String digest(Entry function, Disassembly code) {
    CRC32C hash = new CRC32C();
    for (Instruction instruction : code.between(function.start(), function.end())) {
      hash.update(instruction.getMnemonic());
      hash.update(instruction.getLength());
    }
    return HexFormat.of().toHexDigits((int) hash.getValue());
  }
}
