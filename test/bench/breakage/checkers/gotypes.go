// Type-checks every package of a module, with its tests. Unlike the go command, it goes on into the
// packages that import a broken one. programs.ts describes what it reads and prints.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"io/fs"
	"log"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	positions = token.NewFileSet()
	// Packages from outside the module do not change, so they are checked once.
	outside = importer.ForCompiler(positions, "source", nil)
	lint    = regexp.MustCompile(`(declared|imported( as \w+)?) and not used`)
)

// module imports the module's own packages, broken or not.
type module struct {
	path    string
	checked map[string]*types.Package
}

func main() {
	manifest, err := os.ReadFile("go.mod")
	if err != nil {
		log.Fatal(err)
	}
	modulePath := string(regexp.MustCompile(`(?m)^module\s+(\S+)`).FindSubmatch(manifest)[1])
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		current := module{modulePath, map[string]*types.Package{}}
		if err := filepath.WalkDir(".", current.checkFolder); err != nil {
			log.Fatal(err)
		}
		fmt.Println()
	}
}

func (m module) checkFolder(folder string, entry fs.DirEntry, err error) error {
	if err != nil || !entry.IsDir() {
		return err
	}
	if entry.Name() == "vendor" || entry.Name() == ".git" {
		return fs.SkipDir
	}
	importPath := path.Join(m.path, folder)
	// A folder without Go files cannot be imported, which is an error only for those who try.
	_, _ = m.Import(importPath)
	if _, externalTests := parseFolder(folder); len(externalTests) > 0 {
		m.check(importPath+"_test", externalTests)
	}
	return nil
}

func (m module) Import(importPath string) (*types.Package, error) {
	folder, isOwn := strings.CutPrefix(importPath+"/", m.path+"/")
	if !isOwn {
		return outside.Import(importPath)
	}
	if _, isKnown := m.checked[importPath]; !isKnown {
		// Set first, so that a cycle of imports ends.
		m.checked[importPath] = nil
		if files, _ := parseFolder(path.Clean(folder)); len(files) > 0 {
			m.checked[importPath] = m.check(importPath, files)
		}
	}
	if m.checked[importPath] == nil {
		return nil, errors.New("no such package")
	}
	return m.checked[importPath], nil
}

func (m module) check(importPath string, files []*ast.File) *types.Package {
	config := types.Config{Importer: m, Error: func(err error) {
		problem := err.(types.Error)
		// A message that starts with a tab is a note on the error before it.
		if !lint.MatchString(problem.Msg) && !strings.HasPrefix(problem.Msg, "\t") {
			report(positions.Position(problem.Pos), "type", problem.Msg)
		}
	}}
	// The checker names a missing package once, at its first import.
	for _, file := range files {
		for _, spec := range file.Imports {
			if imported := strings.Trim(spec.Path.Value, `"`); strings.HasPrefix(imported, m.path) {
				if _, err := m.Import(imported); err != nil {
					report(positions.Position(spec.Pos()), "import", err.Error())
				}
			}
		}
	}
	checked, _ := config.Check(importPath, positions, files, nil)
	return checked
}

// parseFolder gives a package's files with its own tests, and apart from them those of package NAME_test.
func parseFolder(folder string) (files, externalTests []*ast.File) {
	names, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	for _, name := range names {
		if isBuilt, err := build.Default.MatchFile(folder, filepath.Base(name)); !isBuilt && err == nil {
			continue
		}
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		var problems scanner.ErrorList
		if errors.As(err, &problems) {
			report(problems[0].Pos, "syntax", problems[0].Msg)
		}
		if strings.HasSuffix(file.Name.Name, "_test") {
			externalTests = append(externalTests, file)
		} else {
			files = append(files, file)
		}
	}
	return files, externalTests
}

func report(at token.Position, code, message string) {
	oneLine := strings.Join(strings.Fields(message), " ")
	fmt.Printf("%s\t%d\t%d\t%s\t%s\n", at.Filename, at.Line, at.Column, code, oneLine)
}
