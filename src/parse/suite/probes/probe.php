<?php
// PHP runs this before every script when agnt runs a project's tests. It has PHPUnit write a report
// beside this file. In a copy, it goes on after a failure.

(static function () {
    $words = $_SERVER['argv'] ?? [''];
    if (!preg_match('/^phpunit(-[\d.]+)?(\.phar)?$/', basename($words[0]))) {
        return;
    }
    touch(__DIR__ . '/engaged');
    // The probes leave the environment. A script may have changed a variable since, so only agnt's part goes.
    foreach (file(__DIR__ . '/variables', FILE_IGNORE_NEW_LINES) as $line) {
        [$name, $separator, $added] = explode("\t", $line, 3);
        $value = getenv($name);
        if ($value === $added) {
            putenv($name);
            unset($_SERVER[$name], $_ENV[$name]);
        } elseif ($value) {
            $padded = str_replace($separator . $added . $separator, $separator, $separator . $value . $separator);
            $_SERVER[$name] = (string) substr($padded, 1, -1);
            putenv("$name=$_SERVER[$name]");
            if (isset($_ENV[$name])) {
                $_ENV[$name] = $_SERVER[$name];
            }
        }
    }
    $options = array_slice($words, 1);
    if (file_exists(__DIR__ . '/copy')) {
        $options = preg_grep('/^--stop-on-/', $options, PREG_GREP_INVERT);
    }
    $configuration = implode(array_map('file_get_contents', array_filter(glob('phpunit*.xml*') ?: [], 'is_file')));
    // There can be only one report, and the check may be reading the project's own.
    if (strpos(implode(' ', $options) . $configuration, 'junit') === false) {
        array_unshift($options, '--log-junit', __DIR__ . '/' . getmypid() . '.phpunit.xml');
    }
    $_SERVER['argv'] = $GLOBALS['argv'] = array_merge([$words[0]], $options);
    $_SERVER['argc'] = $GLOBALS['argc'] = count($_SERVER['argv']);
})();

// The file that this one has displaced.
$agntDisplaced = (static function () {
    $displaced = '';
    foreach (array_merge([php_ini_loaded_file()], explode(',', (string) php_ini_scanned_files())) as $file) {
        $file = trim((string) $file);
        if ($file !== '' && basename($file) !== 'probe.ini') {
            $displaced = @parse_ini_file($file)['auto_prepend_file'] ?? $displaced;
        }
    }
    return $displaced;
})();
if ($agntDisplaced !== '') {
    require $agntDisplaced;
}
unset($agntDisplaced);
