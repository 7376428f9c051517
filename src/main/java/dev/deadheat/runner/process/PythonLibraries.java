package dev.deadheat.runner.process;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.runner.protocol.Channel;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The loaded libraries that only Python and its own modules need, such as OpenSSL. */
final class PythonLibraries {
  private final Channel channel;
  private final Modules modules = new Modules();
  private final Set<String> libraries = new HashSet<>();
  private int known;

  PythonLibraries(Channel channel) {
    this.channel = channel;
  }

  boolean includes(String path) {
    if (known != channel.moduleCount()) {
      known = channel.moduleCount();
      sort(IntStream.range(0, known).mapToObj(channel::modulePath).toList());
    }
    return libraries.contains(path);
  }

  private void sort(List<String> loaded) {
    Map<String, List<String>> needs =
        loaded.stream()
            .collect(
                Collectors.toMap(path -> path, path -> neededBy(path, loaded), (one, _) -> one));
    Set<String> ofOthers = new HashSet<>();
    libraries.clear();
    for (String root : loaded) {
      if (needs.values().stream().noneMatch(needed -> needed.contains(root))) {
        addWithLibraries(root, needs, LoadedModule.isOfInterpreter(root) ? libraries : ofOthers);
      }
    }
    libraries.removeAll(ofOthers);
  }

  /** A library's file has its name, and perhaps more of its version. */
  private List<String> neededBy(String path, List<String> loaded) {
    List<String> names = modules.of(path).map(ElfFile::needed).orElse(List.of());
    return loaded.stream()
        .filter(library -> names.stream().anyMatch(name -> LoadedModule.isNamed(library, name)))
        .toList();
  }

  private static void addWithLibraries(
      String path, Map<String, List<String>> needs, Set<String> all) {
    if (all.add(path)) {
      needs.getOrDefault(path, List.of()).forEach(library -> addWithLibraries(library, needs, all));
    }
  }
}
