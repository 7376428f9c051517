package dev.deadheat.runner.kernel;

import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.binary.kernel.KernelModule;
import dev.deadheat.model.plan.Site;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Translates between sites and the addresses of a booted guest. */
final class AddressMap {
  private static final Pattern SECTION =
      Pattern.compile("/sys/module/([^/]+)/sections/(\\S+) 0x(\\p{XDigit}{16})");

  /** The kernel's image lies between these, and its modules above. */
  private static final long IMAGE = 0xFFFFFFFF80000000L;

  private static final long MODULES = 0xFFFFFFFFA0000000L;

  private record Placed(String module, long offset, long size, long address) {}

  private final String kernel;
  private final Map<String, KernelModule> modules = new HashMap<>();
  private final NavigableMap<Long, Placed> byAddress = new TreeMap<>();
  private final Map<String, NavigableMap<Long, Placed>> byOffset = new HashMap<>();

  AddressMap(KernelImage kernel, List<KernelModule> modules) {
    this.kernel = kernel.path().toString();
    modules.forEach(module -> this.modules.put(module.name(), module));
    add(new Placed(this.kernel, IMAGE, MODULES - IMAGE, IMAGE));
  }

  /** Takes a file of sysfs and its content. What served a module's start is gone by now. */
  void addSection(String fileAndAddress) {
    Matcher line = SECTION.matcher(fileAndAddress);
    KernelModule module = line.matches() ? modules.get(line.group(1)) : null;
    if (module == null || line.group(2).startsWith(".init")) {
      return;
    }
    long address = Long.parseUnsignedLong(line.group(3), 16);
    for (KernelModule.Section section : module.sections()) {
      if (section.name().equals(line.group(2)) && address >= MODULES && address < 0) {
        add(new Placed(module.path().toString(), section.offset(), section.size(), address));
      }
    }
  }

  private void add(Placed part) {
    byAddress.put(part.address(), part);
    byOffset.computeIfAbsent(part.module(), _ -> new TreeMap<>()).put(part.offset(), part);
  }

  boolean isLoaded(KernelModule module) {
    return byOffset.containsKey(module.path().toString());
  }

  /** The file of a module as the kernel names it, or that of the kernel for null. */
  Optional<String> fileOf(@Nullable String name) {
    return name == null
        ? Optional.of(kernel)
        : Optional.ofNullable(modules.get(name)).map(module -> module.path().toString());
  }

  Site siteAt(long address) {
    Map.Entry<Long, Placed> below = byAddress.floorEntry(address);
    return below == null
            || Long.compareUnsigned(address - below.getKey(), below.getValue().size()) >= 0
        ? Site.UNKNOWN
        : new Site(below.getValue().module(), below.getValue().offset() + address - below.getKey());
  }

  /** 0 if the site is not in the guest. */
  long addressOf(Site site) {
    Map.Entry<Long, Placed> below =
        byOffset
            .getOrDefault(site.module(), Collections.emptyNavigableMap())
            .floorEntry(site.offset());
    return below == null || site.offset() - below.getKey() >= below.getValue().size()
        ? 0
        : below.getValue().address() + site.offset() - below.getKey();
  }
}
