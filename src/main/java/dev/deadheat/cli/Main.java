package dev.deadheat.cli;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Shortage;
import dev.deadheat.model.run.RewritingFault;
import dev.deadheat.os.CleanupWatchdog;
import dev.deadheat.report.Text;
import java.nio.file.Path;
import java.time.Duration;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;

/** The entry point. */
@Command(
    name = "deadheat",
    description = "Finds data races, proves them, turns them into failures and replays those.",
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT,
    versionProvider = Main.Version.class,
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "0:tested, and nothing found",
      "66:a finding",
      "2:wrong usage or input, or nothing was tested",
      "130, 143:ended by SIGINT or SIGTERM",
      "1:Deadheat itself failed"
    })
public sealed class Main {
  static final int NOTHING_FOUND = 0;
  static final int OWN_FAULT = 1;
  static final int BAD_INPUT = 2;
  static final int FOUND = 66;

  /** The whole command line, from which the manual pages and the shell's completion are made. */
  @Command(
      subcommands = {
        HuntCommand.class,
        TestCommand.class,
        ReproduceCommand.class,
        ReplayCommand.class,
        VerifyCommand.class,
        CtestCommand.class,
        ReportCommand.class,
        LocksCommand.class,
        DoctorCommand.class
      })
  static final class Whole extends Main {}

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"deadheat " + Main.class.getPackage().getImplementationVersion()};
    }
  }

  /** What the user's paths are relative to. The empty path is this process's own folder. */
  final Path folder;

  private Main(Path folder) {
    this.folder = folder;
  }

  Main() {
    this(Path.of(""));
  }

  public static void main(String[] arguments) {
    int status = OWN_FAULT;
    Interruption.install();
    try {
      status = execute(arguments);
    } catch (Error error) {
      status = failed(error);
    } finally {
      System.out.flush();
      CleanupWatchdog.finish();
      Interruption.finish(status);
    }
    if (!Interruption.hasHappened()) {
      System.exit(status);
    }
  }

  static int execute(String... arguments) {
    return executeIn(Path.of(""), arguments);
  }

  /** As if it had been started in this folder. */
  static int executeIn(Path folder, String... arguments) {
    CommandLine commandLine =
        commandLineFor(folder, arguments)
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .registerConverter(Path.class, folder::resolve)
            .registerConverter(Duration.class, new DurationConverter())
            .setParameterExceptionHandler(Main::wrongUsage)
            .setExecutionExceptionHandler((error, _, _) -> failed(error));
    // All that follows the program's name is the program's.
    commandLine
        .getSubcommands()
        .forEach(
            (name, command) ->
                command.setStopAtPositional(command.getCommand() instanceof SearchCommand));
    return commandLine.execute(arguments);
  }

  /** Reading a command's options takes time, so the others are left out where one is named. */
  private static CommandLine commandLineFor(Path folder, String[] arguments) {
    for (Class<?> command : declared(Whole.class).subcommands()) {
      if (arguments.length > 0 && declared(command).name().equals(arguments[0])) {
        return new CommandLine(new Main(folder)).addSubcommand(command);
      }
    }
    return new CommandLine(new Whole());
  }

  private static Command declared(Class<?> command) {
    return requireNonNull(command.getAnnotation(Command.class));
  }

  private static int wrongUsage(ParameterException error, String[] arguments) {
    String command = error.getCommandLine().getCommandSpec().qualifiedName();
    return refuse(error.getMessage() + "\nSee " + command + " --help.");
  }

  private static int failed(Throwable thrown) {
    // What a shortage stopped would otherwise seem missing or unreadable.
    Throwable error = Shortage.behind(thrown).<Throwable>map(Shortage::refusal).orElse(thrown);
    if (error instanceof BadInputException) {
      return refuse(String.valueOf(error.getMessage()));
    }
    if (error instanceof RewritingFault) {
      System.err.println("deadheat: " + error.getMessage());
      return OWN_FAULT;
    }
    System.err.println("deadheat: an internal error; please report it with these lines.");
    error.printStackTrace(System.err);
    return OWN_FAULT;
  }

  static void warn(String message) {
    System.err.println(Text.plain("deadheat: " + message));
  }

  private static int refuse(String message) {
    System.err.println("deadheat: " + Text.plainLines(message));
    return BAD_INPUT;
  }
}
