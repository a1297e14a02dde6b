/** One small project for each test runner of the JVM, .NET, PHP and Ruby. */
import { execFileSync } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import type { TestContext } from "node:test";
import { program, PROGRAMS } from "./programs";
import type { Project } from "./project";

export interface Case {
  runner: string;
  /** Makes the runner available, or skips the test and gives false. */
  install(t: TestContext, project: Project): boolean;
  /** One test passes, one is skipped, `wrong` compares 3 with 4, and one fails within the code it calls. */
  files: Record<string, string>;
  wrong: { target: string; name: string; at: string };
  thrownAt: string;
  /** Files that do not compile, with the fault on line 2 of the first. */
  broken: Record<string, string>;
  /** One test file: a test passes, then `hangs` runs `body`. */
  ending(body: "exit" | "hang"): Record<string, string>;
  /** Its results come from a report that it writes at its end. */
  reportsAtEnd?: boolean;
  /** Arguments that leave only the test that passes. */
  args: string[];
  /** The function that `wrong` alone calls, in a language whose calls are resolved. */
  tested?: string;
}

const JAVA_ENDINGS = {
  exit: "Runtime.getRuntime().halt(3);",
  hang: 'java.nio.file.Files.writeString(java.nio.file.Path.of("pid"), "" + ProcessHandle.current().pid()); Thread.sleep(999_000);',
};
const JAVA_CART = "src/main/java/shop/Cart.java";
const JAVA_TEST = "src/test/java/shop/CartTest.java";
const JAVA_HEAD = "package shop;\nimport org.junit.jupiter.api.*;\nclass CartTest {";

function java(build: Record<string, string>): Omit<Case, "runner" | "install" | "args"> {
  return {
    files: {
      ...build,
      [JAVA_CART]: `package shop;
public class Cart { public static int total() { return 3; }
  static void pay() { throw new IllegalStateException("declined"); } }\n`,
      [JAVA_TEST]: `${JAVA_HEAD}
  @Test void adds() { System.out.println("noise"); Assertions.assertEquals(4, Cart.total()); }
  @Test void addsToo() {}
  @Test void pays() { Cart.pay(); }
  @Test @Disabled void later() {}
}\n`,
    },
    wrong: { target: "CartTest.adds", name: "CartTest.adds", at: `${JAVA_TEST}:4` },
    thrownAt: `${JAVA_CART}:3`,
    broken: { [JAVA_CART]: 'package shop;\npublic class Cart { int total() { return "3"; } }\n' },
    ending: (body) => ({
      [JAVA_TEST]: `${JAVA_HEAD} @Test void hangs() throws Exception { ${JAVA_ENDINGS[body]} } }`,
    }),
    reportsAtEnd: true,
    tested: "Cart.total",
  };
}

const plugin = (name: string, version: string) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

export const maven: Case = {
  runner: "maven",
  install(t, project) {
    // Java takes the home folder from the system's list of users, and not from HOME.
    project.env.MAVEN_OPTS = `-Duser.home=${project.home} -Dmaven.repo.local=${join(PROGRAMS, "maven/repository")} -XX:TieredStopAtLevel=1`;
    return Boolean(program(t, "mvn") && program(t, "repository", "maven"));
  },
  ...java({
    "pom.xml": `<project><modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
  <dependencies><dependency>
    <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-engine</artifactId><version>debian</version>
  </dependency></dependencies>
  <build><plugins>${plugin("resources", "3.3.0")}${plugin("compiler", "3.10.1")}${plugin("surefire", "2.22.3")}</plugins></build>
</project>`,
  }),
  args: ["-Dtest=CartTest#addsToo"],
};

export const gradle: Case = {
  runner: "gradle",
  install(t, project) {
    const found = program(t, "gradle", "gradle/bin");
    if (found) project.env.PATH += delimiter + dirname(found);
    // Gradle takes long to fill a new home.
    project.env.GRADLE_USER_HOME = join(PROGRAMS, "gradle-home");
    return Boolean(found && program(t, "repository", "maven"));
  },
  ...java({
    "settings.gradle": "",
    "build.gradle": `plugins { id "java" }
def jars = ["junit-jupiter-api", "junit-jupiter-engine", "junit-platform-commons", "junit-platform-engine", "junit-platform-launcher", "opentest4j", "apiguardian-api"]
dependencies { testImplementation files(jars.collect { "/usr/share/java/" + it + ".jar" }) }
test { useJUnitPlatform() }\n`,
  }),
  args: ["--tests", "*Too"],
};

const CSHARP_ENDINGS = {
  exit: "System.Environment.Exit(3);",
  hang: 'System.IO.File.WriteAllText(System.Environment.GetEnvironmentVariable("SHOP") + "/pid", "" + System.Environment.ProcessId); System.Threading.Thread.Sleep(-1);',
};

/** The SDK comes with no test framework, so the project brings the smallest one that `dotnet test` can drive. */
const CSHARP_FRAMEWORK = `using System; using System.Collections.Generic; using System.IO; using System.Linq; using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;
public class FactAttribute : Attribute { public string Skip { get; set; } }
[FileExtension(".dll"), DefaultExecutorUri("executor://shop"), ExtensionUri("executor://shop")]
public class Adapter : ITestDiscoverer, ITestExecutor {
  public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger log, ITestCaseDiscoverySink sink) {}
  public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) {}
  public void Cancel() {}
  public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle) {
    var filter = context.GetTestCaseFilter(new[] { "FullyQualifiedName" }, _ => TestCaseProperties.FullyQualifiedName);
    foreach (var method in GetType().Assembly.GetTypes().SelectMany(type => type.GetMethods())) {
      if (method.GetCustomAttribute<FactAttribute>() is not { } fact) continue;
      var test = new TestCase(method.DeclaringType.FullName + "." + method.Name, new Uri("executor://shop"), sources.First());
      if (filter?.MatchTestCase(test, _ => test.FullyQualifiedName) == false) continue;
      var result = new TestResult(test) { Outcome = fact.Skip == null ? TestOutcome.Passed : TestOutcome.Skipped };
      var output = new StringWriter();
      Console.SetOut(output);
      try { if (fact.Skip == null) method.Invoke(Activator.CreateInstance(method.DeclaringType), null); }
      catch (TargetInvocationException error) {
        result.Outcome = TestOutcome.Failed;
        result.ErrorMessage = error.InnerException.Message;
        result.ErrorStackTrace = error.InnerException.StackTrace;
      }
      result.Messages.Add(new TestResultMessage(TestResultMessage.StandardOutCategory, output.ToString()));
      handle.RecordResult(result);
    }
  }
}\n`;

export const dotnet: Case = {
  runner: "dotnet",
  install(t, project) {
    const found = program(t, "dotnet", "dotnet/lib/dotnet");
    if (!found) return false;
    project.env.PATH += delimiter + dirname(found);
    project.env.DOTNET_CLI_TELEMETRY_OPTOUT = "1";
    project.env.DOTNET_SYSTEM_GLOBALIZATION_INVARIANT = "1";
    project.env.SHOP = project.root;
    execFileSync(found, ["restore", "--disable-build-servers"], { cwd: project.root, env: project.env });
    return true;
  },
  files: {
    ".gitignore": "bin\nobj\n",
    "nuget.config": "<configuration><packageSources><clear /></packageSources></configuration>",
    "Shop.csproj": `<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework><IsTestProject>true</IsTestProject>
    <AssemblyName>Shop.TestAdapter</AssemblyName><GenerateRuntimeConfigurationFiles>true</GenerateRuntimeConfigurationFiles>
  </PropertyGroup>
  <ItemGroup>
    <Reference Include="$(MSBuildExtensionsPath)Microsoft.VisualStudio.TestPlatform.ObjectModel.dll" />
    <Reference Include="$(MSBuildExtensionsPath)testhost.dll" />
  </ItemGroup>
</Project>`,
    "Adapter.cs": CSHARP_FRAMEWORK,
    "Cart.cs": `namespace Shop;
public class Cart { public static int Total() { return 3; }
  public static void Pay() { throw new System.Exception("declined"); } }\n`,
    "CartTests.cs": `namespace Shop;
public class CartTests {
  [Fact] public void Adds() { System.Console.Write("noise"); throw new System.Exception("Expected: 4\\nActual: " + Cart.Total()); }
  [Fact] public void AddsToo() {}
  [Fact] public void Pays() { Cart.Pay(); }
  [Fact(Skip = "later")] public void Later() {}
}\n`,
  },
  wrong: { target: "CartTests.Adds", name: "CartTests.Adds", at: "CartTests.cs:3" },
  thrownAt: "Cart.cs:3",
  broken: { "Cart.cs": "namespace Shop;\npublic class Cart { int = ; }\n" },
  ending: (body) => ({
    "CartTests.cs": `public class CartTests { [Fact] public void Hangs() { ${CSHARP_ENDINGS[body]} } }`,
  }),
  reportsAtEnd: true,
  args: ["--filter", "Too"],
  tested: "Cart.Total",
};

const PHP_ENDINGS = { exit: "exit(0);", hang: 'file_put_contents("pid", getmypid()); sleep(999);' };
const PHP_HEAD = `<?php namespace Shop; require_once __DIR__ . "/../Cart.php";
class CartTest extends \\PHPUnit\\Framework\\TestCase {`;

export const phpunit: Case = {
  runner: "phpunit",
  install: (t) => Boolean(program(t, "phpunit")),
  files: {
    "phpunit.xml":
      '<phpunit><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>',
    "Cart.php": `<?php namespace Shop; class Cart {
  static function total() { return 3; }
  static function pay() { throw new \\Exception("declined"); } }\n`,
    "tests/CartTest.php": `${PHP_HEAD}
  function testAdds() { echo "noise"; $this->assertSame(4, Cart::total()); }
  function testAddsToo() { $this->assertTrue(true); }
  function testPays() { Cart::pay(); }
  function testLater() { $this->markTestSkipped(); }
}\n`,
  },
  wrong: { target: "CartTest.testAdds", name: "CartTest.testAdds", at: "tests/CartTest.php:3" },
  thrownAt: "Cart.php:3",
  broken: { "Cart.php": "<?php\nclass {\n" },
  ending: (body) => ({ "tests/CartTest.php": `${PHP_HEAD} function testHangs() { ${PHP_ENDINGS[body]} } }` }),
  reportsAtEnd: true,
  args: ["--filter", "Too"],
  tested: "Cart.total",
};

const RUBY_CART = 'class Cart\n  def self.total = 3\n  def self.pay = raise("declined")\nend\n';
const RUBY_ENDINGS = { exit: "exit!(0)", hang: 'File.write("pid", Process.pid); sleep' };
const RUBY = { thrownAt: "lib/cart.rb:3", broken: { "lib/cart.rb": "\ndef = )\n" }, tested: "Cart.total" };

export const rspec: Case = {
  ...RUBY,
  runner: "rspec",
  install: (t) => Boolean(program(t, "rspec")),
  files: {
    "lib/cart.rb": RUBY_CART,
    "spec/cart_spec.rb": `require "cart"
RSpec.describe Cart do
  it("adds up") { puts "noise"; expect(Cart.total).to eq(4) }
  it("adds up too") {}
  it("pays") { Cart.pay }
  xit("later") {}
end\n`,
  },
  wrong: { target: "spec/cart_spec.rb#Cart > adds up", name: "Cart > adds up", at: "spec/cart_spec.rb:3" },
  ending: (body) => ({
    "spec/cart_spec.rb": `RSpec.describe("Cart") { it("first") {}; it("hangs") { ${RUBY_ENDINGS[body]} } }`,
  }),
  args: ["--example", "too"],
};

const MINITEST_HEAD = 'require "minitest/autorun"; require "cart"\nclass CartTest < Minitest::Test';

export const minitest: Case = {
  ...RUBY,
  runner: "minitest",
  install: (t) => Boolean(program(t, "bundle")),
  files: {
    "lib/cart.rb": RUBY_CART,
    "test/cart_test.rb": `${MINITEST_HEAD}
  def test_adds; puts "noise"; assert_equal 4, Cart.total; end
  def test_adds_too; end
  def test_pays; Cart.pay; end
  def test_later; skip; end
end\n`,
  },
  wrong: { target: "CartTest.test_adds", name: "CartTest.test_adds", at: "test/cart_test.rb:3" },
  ending: (body) => ({
    "test/cart_test.rb": `${MINITEST_HEAD}
  def self.test_order = :alpha
  def test_first; end
  def test_hangs; ${RUBY_ENDINGS[body]}; end
end\n`,
  }),
  args: ["--name", "/too/"],
};
