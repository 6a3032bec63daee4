//go:build !amd64 || purego

package marker

func (*Secret) mayBeIn([]byte) bool { return true }
