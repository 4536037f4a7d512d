package datafile

import "io/fs"

// A new file inherits its folder's access list.
func copyOwner(string, fs.FileInfo) {}
