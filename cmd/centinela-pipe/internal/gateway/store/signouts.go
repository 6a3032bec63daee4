package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gomodule/redigo/redis"
)

const (
	signOutsFile   = "sign-outs.json"
	signOutsFormat = 1
)

// SignOuts names the panel's sign-ins that were ended early, each with the Unix
// time at which it would have expired.
type SignOuts map[string]int64

// Prune forgets the sign-ins that have expired anyway.
func (s SignOuts) Prune() {
	now := time.Now().Unix()
	maps.DeleteFunc(s, func(_ string, expiry int64) bool { return expiry < now })
}

func (f *folder) SignOuts(ctx context.Context, add SignOuts) (SignOuts, error) {
	path := f.path(signOutsFile)
	file := struct {
		Format int      `json:"format"`
		Ended  SignOuts `json:"ended"`
	}{signOutsFormat, SignOuts{}}
	read := func() error {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err == nil && (json.Unmarshal(data, &file) != nil || file.Format != signOutsFormat || file.Ended == nil) {
			return fmt.Errorf("%s is damaged, or not of format %d: remove it and change the admin token", path, signOutsFormat)
		}
		file.Ended.Prune()
		return err
	}
	if len(add) == 0 { // the file is replaced whole, so reading needs no lock
		err := read()
		return file.Ended, err
	}
	err := f.locked(ctx, func() error {
		if err := read(); err != nil {
			return err
		}
		maps.Copy(file.Ended, add)
		data, _ := json.Marshal(file) // strings and numbers
		return replaceFile(path, append(data, '\n'))
	})
	return file.Ended, err
}

func (s *shared) SignOuts(ctx context.Context, add SignOuts) (SignOuts, error) {
	key, now := s.prefix+"sign_outs", time.Now().Unix()
	var commands [][]any
	for id, expiry := range add {
		commands = append(commands, []any{"ZADD", key, expiry, id})
	}
	if len(add) > 0 {
		commands = append(commands, []any{"ZREMRANGEBYSCORE", key, "-inf", now - 1})
	}
	replies, err := s.do(ctx, append(commands, []any{"ZRANGEBYSCORE", key, now, "+inf", "WITHSCORES"})...)
	if err != nil {
		return nil, err
	}
	return redis.Int64Map(replies[len(commands)], nil)
}
