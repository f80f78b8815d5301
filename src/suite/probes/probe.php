<?php
// PHP runs this before every script when agnt runs a project's tests. It has PHPUnit write a report
// beside this file, and go on after a failure.

(static function () {
    $words = $_SERVER['argv'] ?? [''];
    if (!preg_match('/^phpunit(-[\d.]+)?(\.phar)?$/', basename($words[0])) || getenv('AGNT_IN_TEST')) {
        return;
    }
    putenv('AGNT_IN_TEST=1');
    $options = preg_grep('/^--stop-on-/', array_slice($words, 1), PREG_GREP_INVERT);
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
