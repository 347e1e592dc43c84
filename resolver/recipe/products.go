package recipe

import "strings"

// products are what a language's builds and tests leave behind.
// A name that people use too, such as build or dist, says nothing.
type products struct {
	// caches are folders that nobody commits.
	caches []string
	// installs are folders that a test may keep as a fixture.
	installs []string
	files    []string
	// marks are what tools put into the folder that they write to.
	marks []string
	// outputFolders is for a folder that no mark shows. See OutputFolders.
	outputFolders func(name string, tracked func(string) bool) []string
	// generated are files that are committed, but that nobody reviews line by line.
	generated []string
}

// IsCacheFolder reports whether only a tool's cache has this folder's name.
func IsCacheFolder(dir string) bool {
	return listed(dir, func(l language) []string { return l.products.caches })
}

// IsInstallFolder reports whether a folder's name says that a package manager made it.
func IsInstallFolder(dir string) bool {
	return listed(dir, func(l language) []string { return l.products.installs })
}

// InstallFolders lists the patterns of IsInstallFolder.
func InstallFolders() []string {
	var folders []string
	for _, l := range languages {
		folders = append(folders, l.products.installs...)
	}
	return folders
}

// IsProductFile reports whether a file's name says that a build or a test made it.
func IsProductFile(name string) bool {
	return listed(name, func(l language) []string { return l.products.files })
}

// IsGenerated reports whether a file's name says that it is generated from other source.
func IsGenerated(name string) bool {
	return listed(name, func(l language) []string { return l.products.generated })
}

// OutputFolders returns the folders that a new file shows to be a tool's output.
// tracked reports whether the repository has a file.
func OutputFolders(name string, tracked func(string) bool) []string {
	var folders []string
	for _, l := range languages {
		for _, mark := range l.products.marks {
			if dir, _, found := strings.Cut(name, "/"+mark); found {
				folders = append(folders, dir)
			}
		}
		if l.products.outputFolders != nil {
			folders = append(folders, l.products.outputFolders(name, tracked)...)
		}
	}
	return folders
}
