package config

import (
	"golang.org/x/sys/windows"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// systemFolder asks the system, since any user can set %ProgramData%.
func systemFolder() string {
	if dir, err := windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0); err == nil {
		return dir
	}
	return `C:\ProgramData`
}

// checkOwner refuses a file that an administrator did not put there. Any user may
// create one under ProgramData, and could so send the others' results anywhere.
func checkOwner(path string) error {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	owner, _, err := descriptor.Owner()
	if err == nil && (owner == nil || !owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) && !owner.IsWellKnown(windows.WinLocalSystemSid)) {
		return lang.Errorf("%s must be owned by Administrators or SYSTEM", "el propietario de %s debe ser Administradores o SYSTEM", path)
	}
	return err
}
