package dev.deadheat.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.InputFormat;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Checks files against JSON schemas. */
public final class Schemas {
  private static final SchemaRegistry REGISTRY =
      SchemaRegistry.withDefaultDialect(
          SpecificationVersion.DRAFT_2020_12,
          builder ->
              builder.schemaRegistryConfig(
                  SchemaRegistryConfig.builder().formatAssertionsEnabled(true).build()));

  private Schemas() {}

  /** Checks report.json, every schedule, and report.sarif if it is there. */
  public static void check(Path out) throws IOException {
    try (Stream<Path> files = Files.walk(out)) {
      for (Path file : files.toList()) {
        String name = file.getFileName().toString();
        if (name.matches("report\\.json|report\\.sarif|schedule.*\\.json")) {
          assertThat(faults(name, Files.readString(file))).as("%s", file).isEmpty();
        }
      }
    }
  }

  public static List<String> faults(String fileName, String json) throws IOException {
    String own = fileName.startsWith("schedule") ? "schedule" : "report";
    try (InputStream schema =
        fileName.endsWith(".sarif")
            ? Schemas.class.getResourceAsStream("/schema/sarif-schema-2.1.0.json")
            : Files.newInputStream(Shell.HOME.resolve("docs/schema/" + own + ".schema.json"))) {
      return REGISTRY.getSchema(schema).validate(json, InputFormat.JSON).stream()
          .map(Object::toString)
          .toList();
    }
  }
}
