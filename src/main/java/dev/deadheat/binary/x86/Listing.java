package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.fmt.StringOutput;
import com.github.icedland.iced.x86.fmt.intel.IntelFormatter;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.UnwindTable;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.model.plan.Site;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The instructions around a site, for a reader who has no source. */
public final class Listing {
  private static final int BEFORE = 2;
  private static final int MOST_AFTER = 8;
  private static final int AFTER_WITHOUT_BRANCH = 2;

  private final Modules modules;
  private final BranchDependence branches;
  private final Map<String, List<UnwindTable.Entry>> functions = new HashMap<>();
  private final IntelFormatter formatter = new IntelFormatter();

  public Listing(Modules modules) {
    this.modules = modules;
    branches = new BranchDependence(modules);
    formatter.getOptions().setHexPrefix("0x");
    formatter.getOptions().setHexSuffix("");
    formatter.getOptions().setUppercaseHex(false);
    formatter.getOptions().setBranchLeadingZeros(false);
    formatter.getOptions().setShowBranchSize(false);
    formatter.getOptions().setSpaceAfterOperandSeparator(true);
  }

  /**
   * One line for each instruction. The site's is marked, and the first branch if its read feeds
   * one.
   */
  public List<String> around(Site site, boolean isRead) {
    Optional<Disassembly> code = modules.of(site.module()).map(Disassembly::new);
    List<Instruction> before = code.map(found -> upTo(found, site)).orElse(List.of());
    if (before.isEmpty()) {
      return List.of();
    }
    List<String> lines = new ArrayList<>();
    before
        .subList(0, before.size() - 1)
        .forEach(
            instruction ->
                lines.add(line(" ", instruction, callee(code.orElseThrow(), instruction))));
    Instruction at = before.getLast();
    lines.add(line(">", at, callee(code.orElseThrow(), at)));
    boolean isCheck = isRead && branches.feedsBranch(site);
    for (int count = 0;
        count < (isCheck ? MOST_AFTER : AFTER_WITHOUT_BRANCH) && Disassembly.fallsThrough(at);
        count++) {
      at = code.orElseThrow().at(at.getNextIP());
      boolean isFed = isCheck && at.getRflagsRead() != 0;
      lines.add(line(" ", at, isFed ? "  <- depends on the read" : callee(code.orElseThrow(), at)));
      if (isFed) {
        break;
      }
    }
    return lines;
  }

  /** The start of the function that covers the site. */
  public Optional<Long> functionOf(Site site) {
    return modules.of(site.module()).stream()
        .flatMap(
            file ->
                functions
                    .computeIfAbsent(site.module(), _ -> UnwindTable.of(file).entries())
                    .stream())
        .filter(function -> function.start() <= site.offset() && site.offset() < function.end())
        .map(UnwindTable.Entry::start)
        .findFirst()
        .or(() -> withoutUnwindTable(site));
  }

  /** The kernel and its modules have symbols instead. */
  private Optional<Long> withoutUnwindTable(Site site) {
    return modules
        .of(site.module())
        .filter(KernelFiles::isKernelCode)
        .flatMap(file -> file.functionAt(site.offset()))
        .map(ElfFile.Symbol::address);
  }

  /** Decoded from the function's start, because x86 cannot be read backwards. */
  private List<Instruction> upTo(Disassembly code, Site site) {
    Deque<Instruction> recent = new ArrayDeque<>();
    for (long address = functionOf(site).orElse(Long.MAX_VALUE);
        address <= site.offset();
        address += Math.max(1, recent.getLast().getLength())) {
      if (recent.size() > BEFORE) {
        recent.removeFirst();
      }
      recent.addLast(code.at(address));
    }
    return List.copyOf(recent);
  }

  /** In a kernel's module, the address of another file's function is only a stand-in. */
  private static String callee(Disassembly code, Instruction instruction) {
    return Disassembly.isCall(instruction) && KernelFiles.isKernelCode(code.file())
        ? code.callee(instruction).map(name -> " <" + name + ">").orElse("")
        : "";
  }

  private String line(String mark, Instruction instruction, String remark) {
    StringOutput text = new StringOutput();
    formatter.format(instruction, text);
    return "%s 0x%x  %s%s".formatted(mark, instruction.getIP(), text, remark);
  }
}
