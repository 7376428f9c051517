package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.Instruction;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.UnwindTable;
import dev.deadheat.model.plan.Site;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.zip.CRC32C;

/** Names the functions of a stripped binary by their code, which outlives their addresses. */
public final class FunctionDigests {
  /** A function, and how far into it a site lies. */
  public record Position(String digest, long offset) {}

  private final Modules modules;
  private final Map<String, List<UnwindTable.Entry>> functions = new HashMap<>();
  private final Map<Site, String> digests = new HashMap<>();

  public FunctionDigests(Modules modules) {
    this.modules = modules;
  }

  /** Empty if the unwind table does not cover the site. */
  public Optional<Position> at(Site site) {
    return modules.of(site.module()).flatMap(file -> at(site, file));
  }

  private Optional<Position> at(Site site, ElfFile file) {
    List<UnwindTable.Entry> all =
        functions.computeIfAbsent(site.module(), _ -> UnwindTable.of(file).entries());
    return all.stream()
        .filter(function -> function.start() <= site.offset() && site.offset() < function.end())
        .findFirst()
        .map(
            function ->
                new Position(
                    digests.computeIfAbsent(
                        new Site(site.module(), function.start()),
                        _ -> ranked(function, all, new Disassembly(file))),
                    site.offset() - function.start()));
  }

  /** Functions that do the same to different variables are told apart by their order. */
  private static String ranked(
      UnwindTable.Entry function, List<UnwindTable.Entry> all, Disassembly code) {
    String digest = digest(function, code);
    long rank =
        all.stream()
            .filter(other -> other.start() < function.start())
            .filter(other -> other.end() - other.start() == function.end() - function.start())
            .filter(other -> digest(other, code).equals(digest))
            .count();
    return digest + "#" + rank;
  }

  /** Of the operations alone: operands hold addresses and line numbers. */
  private static String digest(UnwindTable.Entry function, Disassembly code) {
    CRC32C hash = new CRC32C();
    long address = function.start();
    while (address < function.end()) {
      Instruction instruction = code.at(address);
      hash.update(instruction.getMnemonic());
      hash.update(instruction.getLength());
      address += Math.max(1, instruction.getLength());
    }
    return HexFormat.of().toHexDigits((int) hash.getValue());
  }
}
