package recipe

// others holds what many languages share, and the files of those that are not detected.
var others = language{
	manifests:     []manifest{{files: []string{"Gemfile", "composer.json"}}},
	lockFiles:     []string{"*.lock", "packages.lock.json", "Package.resolved", ".terraform.lock.hcl"},
	vendorFolders: []string{"third_party"},

	syntax: testSyntax{assertion: `(?i:assert)|\bexpect\b`},
	products: products{
		caches: []string{"CMakeFiles"},
		files: []string{
			"coverage.xml", "lcov.info", "clover.xml", ".DS_Store", "nohup.out", "*.o", "*.gcda", "*.gcno",
		},
		marks:     []string{"CACHEDIR.TAG", "CMakeCache.txt"},
		generated: []string{"*.pb.cc", "*.pb.h"},
	},
}
