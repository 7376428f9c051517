package dev.deadheat.runner.kernel;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfFile.Symbol;
import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.binary.kernel.KernelModule;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.launch.Guest;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.LoadedModule;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The functions whose accesses are seen, at their addresses in the guest. */
final class TracedCode {
  private static final String FIRST_AFTER_THE_CORE = "filemap_check_errors";

  /** The allocator, its checkers and what they call read freed memory by right. */
  private static final Pattern NEVER =
      Pattern.compile(
          "slab|slub|kmem_|k[vm]?(m|z|re)alloc|kv?free|freelist|_object|(get|set|print)_track"
              + "|check_(bytes|pad)|memchr_inv|^_*mem(cpy|set|move)|[ka]san_|stack_depot|^__pfx_"
              + "|^__SCT__|^__x86_|_debug_processing|(_to|get|put_cpu|unfreeze|put|_any|_from)_partial"
              + "|fixup_red_left|nofault|probe_kernel");

  /** The scheduler and the timers use these too, under locks that are not seen. */
  private static final Pattern HELPER =
      Pattern.compile(
          "_*(rb|timerqueue|p?list|llist|bitmap|cpumask|find_(first|next|last)|idr|ida|radix_tree|xas?"
              + "|refcount|percpu_(counter|ref)|cpuidle|cpufreq|rht|hlist)_.*|str.*|mem(cmp|chr|scan).*");

  /** A part that the compiler split off is reached by a jump. */
  private static final Pattern PART = Pattern.compile("\\.cold(\\.\\d+)?$");

  record Function(long low, long high, boolean isEntry, boolean isHelper) {}

  private final NavigableMap<Long, Function> functions = new TreeMap<>();
  private final List<LoadedModule> modules = new ArrayList<>();

  /**
   * Picks the functions.
   *
   * @throws BadInputException if a pattern matches none
   */
  TracedCode(GuestContents contents, AddressMap addresses) {
    contents.traced().forEach(module -> addModule(module, addresses));
    KernelImage kernel = contents.kernel();
    int ofModules = functions.size();
    contents.patterns().forEach(pattern -> addBuiltIn(kernel, pattern));
    double share = (double) (functions.size() - ofModules) / kernel.file().functions().size();
    modules.add(new LoadedModule(kernel.path().toString(), share > 0, share));
  }

  /** What a stripped module has no symbols for is traced too, as part of its caller. */
  private void addModule(KernelModule module, AddressMap addresses) {
    String path = module.path().toString();
    for (Symbol symbol : ElfFile.open(module.linked()).functions()) {
      long address = addresses.addressOf(new Site(path, symbol.address()));
      if (address != 0 && symbol.address() < module.textSize()) {
        add(symbol, address, false);
      }
    }
    for (KernelModule.Section section : module.sections()) {
      long address = addresses.addressOf(new Site(path, section.offset()));
      if (address != 0 && section.offset() < module.textSize()) {
        fillGaps(address, address + section.size());
      }
    }
    modules.add(new LoadedModule(path, true, 1));
  }

  private void add(Symbol symbol, long address, boolean isHelper) {
    if (symbol.size() > 0) {
      boolean isEntry = !PART.matcher(symbol.name()).find();
      functions.putIfAbsent(
          address, new Function(address, address + symbol.size(), isEntry, isHelper));
    }
  }

  private void fillGaps(long low, long high) {
    long reached = low;
    for (Function function : List.copyOf(functions.subMap(low, high).values())) {
      if (reached < function.low()) {
        functions.put(reached, new Function(reached, function.low(), false, false));
      }
      reached = function.high();
    }
    if (reached < high) {
      functions.put(reached, new Function(reached, high, false, false));
    }
  }

  /** The code of the scheduler, of locks and of entry follows all else in the kernel's text. */
  private void addBuiltIn(KernelImage kernel, String pattern) {
    boolean isAll = pattern.equals(Guest.ALL_BUT_THE_CORE);
    long start = kernel.address(isAll ? FIRST_AFTER_THE_CORE : "_stext").orElse(Long.MIN_VALUE);
    long end =
        Stream.of("__noinstr_text_start", "__sched_text_start", "_etext")
            .flatMapToLong(name -> kernel.address(name).stream())
            .min()
            .orElse(0);
    Pattern names = Pattern.compile(isAll ? ".*" : expressionOf(pattern));
    List<Symbol> matching =
        kernel.file().functions().stream()
            .filter(symbol -> symbol.address() >= start && symbol.address() < end)
            .filter(symbol -> names.matcher(symbol.name()).matches())
            .filter(symbol -> !NEVER.matcher(symbol.name()).find())
            .toList();
    if (matching.isEmpty()) {
      throw new BadInputException(
          "no function of %s that can be traced matches %s. Check the pattern; for a module's functions use --module."
              .formatted(kernel.path(), pattern));
    }
    matching.forEach(
        symbol -> add(symbol, symbol.address(), isAll && HELPER.matcher(symbol.name()).matches()));
  }

  /** A function's clones, such as {@code name.isra.0}, match with it. */
  private static String expressionOf(String pattern) {
    return Pattern.quote(pattern).replaceAll("\\*+", "\\\\E.*\\\\Q").replace("?", "\\E.\\Q")
        + "(\\..*)?";
  }

  /** By address. */
  Collection<Function> functions() {
    return functions.values();
  }

  /** The traced modules, and the kernel. */
  List<LoadedModule> modules() {
    return modules;
  }
}
