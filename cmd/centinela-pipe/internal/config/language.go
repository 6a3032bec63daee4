package config

import "cmp"

// Language returns the lang key of the user's file or else of the managed one, or
// "" if none can be read. An empty path means the usual file. A fault elsewhere in
// the file does not hide the key, so that the fault can be reported in that language.
func Language(path string) string {
	path = cmp.Or(path, DefaultPath())
	c := loadManaged()
	// Only a plain file: a pipe can be read just once, and that is for Load to do.
	if data, err := readFile(path, true); err == nil && newReader(path, User, nil).parse(c, data) != nil {
		newReader(path, User, nil).salvage(c, data)
	}
	return c.Lang
}
